"""What does a page say, and which part of that is its main text?

`nodes` takes the parsed tree in bulk, `blocks` cuts its text into blocks and `outline` groups them
by the elements that hold them. `features` describes each block from `running_sums`, `model` scores
it with the help of `trees`, and `selection` makes the choice with that of `landmarks`. `lines`
joins what is kept. `extract` is the way in.

Some kernels only allocate, and leave their loop to a subroutine. There numba counts no references
to the rows that it takes from a table, which would cost a quarter of the time.
"""

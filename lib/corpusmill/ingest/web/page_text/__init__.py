"""What does a page say, and which part of that is its main text?

`nodes` takes the parsed tree in bulk, `blocks` cuts its text into blocks and `outline` groups them
by the elements that hold them. `features` describes each block, `model` scores it, and `selection`
makes the choice, with the help of `landmarks`.
`lines` joins what is kept. `extract` is the way in.
"""

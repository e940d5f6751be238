"""How are many queries answered at once? Their text goes in, and the hits of each come out.

`queries` parses them and leads through the rest. `catalog` names the posting lists that they need,
and `bm25` cuts them into groups whose lists fit in memory. For a group, `lists` reads and weighs
each list once, `language_filter` narrows those to the languages of each reading, and `max_score`
takes the best documents of all its queries. `hits` then reads their ids together. Hits and scores
are those of single searches, to the last bit.
"""

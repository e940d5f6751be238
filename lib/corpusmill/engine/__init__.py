"""How does work reach the cores of one machine, or of a cluster?

In come functions and items, and out come their small results. An `Executor` offers a map and a
shuffle, in Spark or in this process. On those rest the block shuffle, joins and dense ids. This
package knows no subject.
"""

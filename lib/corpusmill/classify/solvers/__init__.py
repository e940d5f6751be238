"""The objective of a linear model, and the solvers that minimise it."""

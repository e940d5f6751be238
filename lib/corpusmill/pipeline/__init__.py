"""What has to run, in which order, and what may be kept from the last run?

In come a root, its settings and the stages that subjects declare. Out come manifests and a
snapshot. `resolve` checks a request, `planner` compares cache keys, and `runner` runs each stale
stage or a job. This package knows no subject, stage or table by name.
"""

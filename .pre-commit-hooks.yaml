- id: jobnet
  name: JobNet
  description: Check the network policies of Kubernetes batch and ML jobs.
  entry: jobnet check
  language: node
  # A change to one file can break a flow between two others, so the whole workspace is checked.
  pass_filenames: false
  # A deleted file is never among the changed ones, and can break a flow too.
  always_run: true
  # Without these it would also run for the commit's message, and after each checkout, merge and rebase.
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  # The first version with these names of stages.
  minimum_pre_commit_version: 3.2.0

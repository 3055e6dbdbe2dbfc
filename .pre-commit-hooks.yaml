- id: jobnet
  name: JobNet
  description: Check the network policies of Kubernetes batch and ML jobs.
  entry: jobnet check
  language: node
  # A change to one file can break a flow between two others, so the whole workspace is checked.
  pass_filenames: false
  # A deleted file is never among the changed ones, and can break a flow too.
  always_run: true

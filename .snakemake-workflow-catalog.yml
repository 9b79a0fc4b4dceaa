usage:
  mandatory-flags:
    desc: No flag is required. `--config preset=quick` runs a small part first.
    flags: ""
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true

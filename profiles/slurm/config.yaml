# A SLURM cluster. Add `--profile profiles/gpu` to ask for a GPU for the methods that can use one.
executor: slurm
jobs: 200
latency-wait: 60
local-cores: 2
retries: 2 # a job that the scheduler killed asks for twice the memory

# Where the cluster has no default for them, name your account and partitions:
# default-resources:
#   slurm_account: my_account
#   slurm_partition: cpu
# set-resources:
#   run_gpu_method:
#     slurm_partition: gpu
#     gpu_model: a100

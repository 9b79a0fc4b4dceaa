# One machine with NVIDIA GPUs. Each job that can use a GPU gets a card of its own and a CUDA environment.
software-deployment-method: conda
configfile: gpu.yaml # not `config:`, which a --config on the command line would replace

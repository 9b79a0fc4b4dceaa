"""Choosing between the CPU and a GPU."""

import re
from importlib.util import find_spec

from celltransfer.errors import InputError
from celltransfer.methods.registry import Method

# Starting CUDA takes a few seconds, which a run that is shorter than this on the CPU cannot win back.
SHORTEST_GPU_RUN = 30


def check_device(device: str) -> str:
    """The device's usual spelling. A GPU that was asked for and cannot be used is an error."""
    name = str(device).strip().lower()
    name = "cuda" if name == "gpu" else name
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", name):
        raise InputError(f"Unknown device {device!r}. Available: auto, cpu, cuda, cuda:N.")
    if name.startswith("cuda") and (obstacle := _obstacle(name)):
        raise InputError(f"The device {name!r} cannot be used: {obstacle}. Use --device cpu.")
    return name


def choose_device(device: str, method: Method, n_cells: int) -> str:
    """Where the method runs, given a checked device. `auto` takes a GPU only for a long run."""
    if not method.gpu:
        return "cpu"
    if device != "auto":
        return device
    is_long = method.cost * n_cells / 1000 >= SHORTEST_GPU_RUN
    return "cuda" if is_long and _obstacle("cuda") is None else "cpu"


def _obstacle(device: str) -> str | None:
    if find_spec("torch") is None:
        return "PyTorch is not installed"
    import torch

    if not torch.cuda.is_available():
        return "PyTorch finds no GPU" if torch.version.cuda else "this PyTorch was built without CUDA"
    try:
        torch.ones(1, device=device).sum().item()  # a card that is busy or too old shows only when it computes
    except RuntimeError as error:
        return str(error).splitlines()[0]
    return None

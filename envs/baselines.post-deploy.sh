#!/usr/bin/env bash
set -euo pipefail
pip=("$CONDA_PREFIX/bin/python" -m pip)

# Without their declared dependencies: SPANN pins torch 1.10, and the others would write PyPI's MKL over conda's.
"${pip[@]}" install --no-deps spann==0.0.5 tacco==0.5.0 mkl-service==2.8.0

# cell2location imports OpenCV, whose default build needs libGL, which compute nodes often lack.
"${pip[@]}" uninstall --yes opencv-python
"${pip[@]}" install --no-deps opencv-python-headless

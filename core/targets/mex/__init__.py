"""The MEX target: the C++ port behind a gateway for MATLAB and Octave."""

from core.targets.mex.target import MexTarget

__all__ = ["MexTarget"]

"""What is claimed: formulas, domains, settings, claims and the catalogue."""

from .claim import Claim
from .domains import Ball, Box, Integers, Interval, NonNegative, Positive, PositiveDefinite, Reals, Simplex, Size
from .errors import InputError
from .protocols import Experts, FirstOrder, LogLoss, OnlineLinear, Regression, StronglyConvex
from .quantities import EachRound, First, Last, Max, Min, NextPlay, Play, Region, State, StateAfter, StateBefore, Sum
from .setting import Setting

__all__ = [
    "Ball", "Box", "Claim", "EachRound", "Experts", "First", "FirstOrder", "InputError", "Integers", "Interval",
    "Last", "LogLoss", "Max", "Min", "NextPlay", "NonNegative", "OnlineLinear", "Play", "Positive",
    "PositiveDefinite", "Reals", "Region", "Regression", "Setting", "Simplex", "Size", "State", "StateAfter",
    "StateBefore", "StronglyConvex", "Sum",
]  # fmt: skip

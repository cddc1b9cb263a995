"""The pandas code that the suite "python" times, inside the engine and alone."""

import numpy as np
import pandas as pd

_RANDOM = np.random.default_rng(1)
_HIDDEN, _OUTPUT = _RANDOM.normal(size=(2, 32)), _RANDOM.normal(size=32)


def arithmetic(df: pd.DataFrame) -> "pd.Series[float]":
    return df[0] * df[1] + 1


def distance(df: pd.DataFrame) -> "pd.Series[float]":
    """Kilometres from a latitude and longitude to Greenwich."""
    latitude, longitude, home = df[0] * np.pi / 180, df[1] * np.pi / 180, np.radians(51.48)
    chord = np.sin((latitude - home) / 2) ** 2 + np.cos(latitude) * np.cos(home) * np.sin(longitude / 2) ** 2
    return pd.Series(12742 * np.arcsin(np.sqrt(chord)))


def score(df: pd.DataFrame) -> "pd.Series[float]":
    """A neural network with one hidden layer."""
    hidden = np.tanh((df / 90).to_numpy() @ _HIDDEN)
    return pd.Series(1 / (1 + np.exp(-hidden @ _OUTPUT)))


def text(df: pd.DataFrame) -> "pd.Series[float]":
    return df[0].str.lower().str.extract(r"room (\d+)", expand=False).astype(float)

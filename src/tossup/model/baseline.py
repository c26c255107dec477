"""What past elections say about a presidential election, before any poll of it."""

from dataclasses import dataclass

from tossup.stats.arrays import FloatArray


@dataclass(frozen=True)
class PresidentialBaseline:
    """The inputs of the presidential prior. Arrays follow the latent races.

    Attributes:
        lean: The expected margin minus the nation's, shape (n_latent,).
        turnout: Shares of the national vote, shape (n_latent,).
        coordinates: Points in which similar races are close, shape (n_latent, n_features).
        lagged_error: The polling error of recent cycles, minus its mean, shape (n_latent,).
        past_leans: While fitting, the leans in the last two elections, shape (2, n_latent).
            `lean` is then zero.
    """

    lean: FloatArray
    turnout: FloatArray
    coordinates: FloatArray
    lagged_error: FloatArray
    past_leans: FloatArray | None = None

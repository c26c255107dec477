"""The model's parameters, other than the coefficients that covariates.py declares.

Sizes are in points of margin. docs/method.md refers to each parameter by its key.
"""

from functools import partial

from tossup.model.parameter_types import CONGRESS_ONLY, PRESIDENT_ONLY, Parameter

_polls = partial(Parameter, stage="polls")
_congress = partial(Parameter, groups=CONGRESS_ONLY)
_congress_polls = partial(Parameter, stage="polls", groups=CONGRESS_ONLY)

# The deviation of the results from their prior means.
PRIOR_LENGTH_SCALE = Parameter(
    "similarity_reach",
    "Length scale of the similarity between places, in the prior and the drift",
    1.5,
    0.7,
    "positive",
    "results",
    is_shared=True,
)
PRIOR_SIMILARITY_SD = Parameter("prior_similar", "SD of the swing that similar places share", 4.0)
PRIOR_REGION_SD = Parameter("prior_region", "SD of the swing that a region shares", 2.0)
PRIOR_LOCAL_SD = Parameter("prior_local", "SD of a state's own swing", 3.0)
PRIOR_OFFICE_SD = _congress("prior_office", "SD of the swing that one office's races share", 2.0)
PRIOR_INCUMBENT_SD = _congress(
    "prior_incumbents", "SD of the swing that a party's incumbents in similar places share", 2.0
)
PRIOR_LEAN_SLOPE_SD = _congress("prior_lopsided", "SD of this cycle's slope on the lean", 0.05)
PRIOR_CANDIDATE_SLOPE_SD = _congress(
    "prior_candidates", "SD of this cycle's slope on the candidates' terms", 0.25
)
PRIOR_CLOSENESS_SD = _congress("prior_close", "SD of the swing that close races share", 2.0)
PRIOR_OFFICE_CORRELATION = _congress(
    "prior_across",
    "Fraction of the local swings that offices share",
    0.5,
    1.0,
    "unit_interval",
    neutral=1.0,
)
DEGREES_OF_FREEDOM = Parameter(
    "df", "Degrees of freedom of the tails; fewer are fatter", 8.0, stage="fixed", bounds=(2.1, 1e6)
)

# The part of that deviation that is independent between races, and what multiplies it.
RACE_SD = {
    "house": _congress("house_race", "SD of a House race's own swing", 6.0),
    "senate": _congress("senate_race", "SD of a Senate race's own swing", 9.0),
    "governor": _congress("governor_race", "SD of a governor's race's own swing", 12.0),
}
# These factors and ATTENUATION did not lower the CRPS when fitted, so they are neutral unless set.
_open_seat = partial(_congress, default=1.0, constraint="positive", stage="fixed")
OPEN_SEAT_FACTOR = {
    **dict.fromkeys(
        ("house", "senate"),
        _open_seat(
            "congress_open_seat", "Factor on a race's own swing in an open seat of Congress"
        ),
    ),
    "governor": _open_seat(
        "governor_open_seat", "Factor on a race's own swing in an open governorship"
    ),
}
RACE_SD_STATE_SIZE_EXPONENT = _congress(
    "small_race",
    "Exponent by which a race's own swing grows in small states",
    0.0,
    0.2,
    "real",
    bounds=(-2, 2),
)

# The drift of opinion, per square root of a day.
DRIFT_NATIONAL_SD = _polls("drift_national", "SD of one day's national change of opinion", 0.3)
DRIFT_SIMILARITY_SD = _polls(
    "drift_similar", "SD of one day's change that similar places share", 0.1
)
DRIFT_REGION_SD = _polls("drift_region", "SD of one day's change that a region shares", 0.1)
DRIFT_LOCAL_SD = _polls("drift_local", "SD of one day's change in a state", 0.1)
DRIFT_RACE_SD = _congress_polls("drift_race", "SD of one day's change in a race", 0.3)

# The polling error that all of a cycle's polls share. The first two are moment estimates.
ERROR_NATIONAL_SD = Parameter(
    "error_national", "SD of the polling error that all polls share", 3.0, stage="fixed"
)
MEAN_UNDECIDED = Parameter(
    "usual_undecided",
    "Undecided percentage at which error_national holds",
    8.0,
    stage="fixed",
    bounds=(1, 50),
)
LATE_BREAK_FRACTION = Parameter(
    "undecided_share",
    "Fraction of the national error's variance due to the undecided",
    0.33,
    constraint="unit_interval",
    stage="fixed",
)
ERROR_LENGTH_SCALE = Parameter(
    "error_reach",
    "Length scale of the similarity between places, in the polling error",
    1.5,
    0.7,
    "positive",
    "polls",
    is_shared=True,
)
ERROR_SIMILARITY_SD = _polls(
    "error_similar", "SD of the polling error that similar places share", 2.0
)
ERROR_REGION_SD = _polls("error_region", "SD of the polling error that a region shares", 1.0)
ERROR_LOCAL_SD = _polls("error_local", "SD of a state's polling error", 2.0)
ERROR_LEAN_SLOPE_SD = _polls(
    "error_lopsided",
    "SD of the polling error's slope on the expected margin, where the race is not close",
    0.05,
)
ERROR_OFFICE_SD = _congress_polls(
    "error_office", "SD of the polling error that one office's races share", 1.0
)
ERROR_RACE_SD = _congress_polls("error_race", "SD of a race's own polling error", 3.0)
ERROR_RACE_FACTOR = {
    office: _congress_polls(
        key, f"Factor on a race's own polling error for {label}", 1.0, 0.3, "positive"
    )
    for office, key, label in (
        ("governor", "error_governor", "governors"),
        ("house", "error_district", "the House"),
    )
}
ERROR_SAFE_FACTOR = _polls(
    "error_safe",
    "Factor on a state's and a race's own polling error where the race is not close",
    1.0,
    0.5,
    "positive",
    neutral=1.0,
)
ERROR_OFFICE_CORRELATION = _congress_polls(
    "error_across",
    "Fraction of the local polling errors that offices share",
    0.5,
    1.0,
    "unit_interval",
    neutral=1.0,
)

# The mean of that error: attenuation of the prior's terms, and repetition of past errors.
ATTENUATION = Parameter(
    "understatement",
    "Fraction of the expected margin that polls understate",
    0.0,
    constraint="real",
    stage="fixed",
)
CANDIDATE_ATTENUATION = _congress_polls(
    "error_candidates",
    "Further fraction of the candidates' terms that polls understate",
    0.0,
    0.2,
    "real",
)
ERROR_PERSISTENCE = _polls(
    "persistence",
    "Fraction of a place's past polling errors that recurs",
    0.0,
    0.3,
    "real",
    groups=PRESIDENT_ONLY,
)
GENERIC_BALLOT_BIAS = _congress_polls(
    "generic_ballot", "Mean bias of the generic ballot towards the Democrats", 0.0, 1.5, "real"
)

# The deviation of one poll from the others.
HOUSE_EFFECT_SD = _polls("house", "SD of a pollster's house effect", 2.0)
POLLSTER_MONTH_SD = _polls("house_in_month", "SD of a pollster's effect in one month", 1.0)
POLLSTER_RACE_SD = _polls("house_in_race", "SD of a pollster's effect in one race", 2.0)
POLLSTER_NATIONAL_SD = _polls("house_in_nation", "SD of a pollster's effect in national polls", 1.0)
REGISTERED_VOTER_BIAS = _polls(
    "registered", "Mean Democratic bias of polls of registered voters", 0.0, 2.0, "real"
)
ADULT_BIAS = _polls("adults", "Mean Democratic bias of polls of adults", 0.0, 2.0, "real")
SPONSOR_BIAS = _polls(
    "sponsor", "Mean bias of a partisan poll towards its sponsor", 3.0, 2.0, "real"
)
POLL_CLASS_SD = _polls(
    "group", "SD of this cycle's bias for each population, sponsor and national polls", 1.0
)
SAMPLING_SD_FACTOR = _polls("sampling", "Factor on a poll's binomial sampling error", 1.0, 0.3)
NOISE_SD = _polls("noise", "SD of a poll's other noise", 1.5, bounds=(0.01, 50))
NOISE_UNDECIDED_EXPONENT = _congress_polls(
    "noise_undecided",
    "Exponent by which a poll's other noise grows with the undecided",
    0.0,
    0.5,
    "real",
    bounds=(-3, 3),
)
PRESIDENT_NOISE_UNDECIDED_EXPONENT = Parameter(
    "noise_undecided",
    "Exponent by which a poll's other noise grows with the undecided",
    0.0,
    stage="fixed",
    groups=PRESIDENT_ONLY,
    bounds=(-3, 3),
)

# Expert ratings: the points between Toss-up, Lean and Likely, and the errors of a rating.
# The step defines the categories. Fitted, it trades off against the noise, and is not identified.
RATING_STEP = _congress(
    "rating_step", "Points of margin between Toss-up, Lean and Likely", 6.0, stage="fixed"
)
RATING_RESPONSE = _congress(
    "rating_response",
    "Fraction of a race's departure from fundamentals that a rating follows",
    0.7,
    0.4,
    "positive",
    "ratings",
    neutral=1.0,
)
RATING_NOISE_SD = _congress(
    "rating_noise", "SD of one rating's error", 5.0, stage="ratings", bounds=(0.01, 50)
)
RATING_RACE_SD = _congress(
    "rating_race", "SD of the error that a race's ratings share", 4.0, stage="ratings"
)
# Raters take the national mood from the same polls and approval, so only their contrasts are news.
RATING_CYCLE_SD = _congress(
    "rating_cycle", "SD of the error that all ratings share", 10.0, stage="fixed"
)

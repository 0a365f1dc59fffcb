"""Why a star or a group has no age, and what to do about it."""

_STAR_STATUSES = {
    "ok": ("The star has an age or a limit.", ""),
    "malformed_row": (
        "The row has more cells than the header, or is cut short.",
        "Look for a stray separator or quote in it.",
    ),
    "unmatched": (
        "The joined table, which holds a value that it needs, has no row with its key.",
        "Check that both tables spell the key alike.",
    ),
    "filtered": ("It fails a test under `keep`.", "Loosen the test if you want these rows."),
    "bad_quality": (
        "It fails the survey's own quality flags.",
        "To date these anyway, copy the preset and change `quality`.",
    ),
    "missing_teff": (
        "No temperature, or one that is not a number.",
        "Join a table of temperatures, or give a `colour`.",
    ),
    "missing_liew": (
        "No equivalent width, or one that is not a number.",
        "Give non-detections as upper limits; leaving them out biases a sample young.",
    ),
    "missing_feature": (
        "It lacks a feature that the mass model needs.",
        "Train a model that has that feature under `optional_features`.",
    ),
    "teff_out_of_range": (
        "Outside 3000 to 6500 K.",
        "Lithium is not calibrated there. List null markers under `null_values`.",
    ),
    "giant": (
        "log g < 3.4 (< 2.5 up to 4000 K); without log g, gamma > 1.01 below 5400 K.",
        "Lithium does not date giants; the mass clock does.",
    ),
    "invalid_error": (
        "`liew_err` is outside 0 to 300 mÅ, or `teff_err` outside 0 to 1000 K.",
        "If the value means that there is none, list it under `null_values`.",
    ),
    "invalid_limit": (
        "The limit flag is neither a yes (1, true, `<`) nor a no (0, false, blank).",
        "Check which column is `liew_is_limit`. Lower limits cannot be used.",
    ),
    "liew_out_of_range": (
        "More than its error outside -300 to 800 mÅ.",
        "Check `liew_unit`, and list null markers under `null_values`.",
    ),
    "repeat": (
        "Another row of the same id was dated, by the rule under `repeats`.",
        "Use that row.",
    ),
    "inconsistent": (
        "Over 4 sigma below or 5 sigma above every isochrone in the age range.",
        "Check the spectrum: it may be a Li-rich giant, a binary or a bad fit.",
    ),
}
_GROUP_STATUSES = {
    "ok": ("The group has an age or a limit.", ""),
    "no_usable_stars": (
        "None of its stars can be dated, or all have `p_member` 0.",
        "See its stars' statuses.",
    ),
    "no_common_age": (
        "No group stands out: unrelated stars explain the list about as well, or better.",
        "Check the column under `group_by`; give `p_member`, or narrow the list.",
    ),
    "ambiguous_membership": (
        "The list holds stars of two ages, and either set could be the group.",
        "Give `p_member`, or narrow the list.",
    ),
}
STATUSES = {name: meaning for name, (meaning, _) in _STAR_STATUSES.items()}
GROUP_STATUSES = {name: meaning for name, (meaning, _) in _GROUP_STATUSES.items()}
ADVICE = {name: advice for name, (_, advice) in (_STAR_STATUSES | _GROUP_STATUSES).items()}

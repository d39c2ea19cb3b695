"""When two values count as alike: gaps, radii, windows of related codes, and bins."""

from ._bins import Bins, bin_column, bin_table
from ._floats import as_floats
from ._fuzzy import positions_in_widths
from ._gaps import (
    blank_rows_say_something,
    gaps_as_values,
    gaps_tell_the_class,
    without_blank_rows,
)
from ._order import (
    build_dominance,
    in_order,
    read_directions,
    read_monotonic_constraints,
)
from ._quantiles import MAX_EXACT_NUMBERS, cut_at_quantiles, quantile_ranks, summarise
from ._radius import Radii, given_radii, radii_of
from ._relation import Relation, build_relation
from ._special import MAX_RUN, MIN_SHARE, find_special, special_levels

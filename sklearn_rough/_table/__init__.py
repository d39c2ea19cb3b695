"""The table layer: from what a user passes to typed columns of integer codes."""

from ._categories import category_lookup
from ._cells import EXACT_FLOAT, Cells, from_array
from ._clock import write_clock_time
from ._columns import Column, Kind, times_among
from ._encoder import BOOLEAN_WORDS, ColumnType, TableEncoder
from ._identifiers import identifies
from ._inference import infer_column
from ._labels import Labels, as_label, read_labels
from ._names import ColumnNames
from ._numbers import DIGITS, GROUP_MARKS, forms_of_unit, is_currency
from ._output import numbers_if_possible
from ._reading import MIN_SUMMARIES, Reading, check_weights, read_every_column
from ._source import Source
from ._sparse import SparseColumns
from ._spelling import GAP_WORDS, Spelling
from ._table import Table, column_work
from ._target import (
    MIN_CLASS_ROWS,
    are_class_codes,
    read_groups,
    read_target,
    refuse_distinct_text,
)
from ._values import (
    DEFAULT_MARKERS,
    NAN_AS_TEXT,
    Markers,
    as_number,
    as_quantities,
    as_time,
    normal_form,
    plain,
)

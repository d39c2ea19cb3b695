"""A model as one SQL query. Only this package imports sqlglot."""

from ._query import write_query

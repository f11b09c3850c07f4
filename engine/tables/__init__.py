"""Read tables from files as people save them and from Python objects, and write them as CSV.

Start at `measurements.Measurements`, the one reader. It takes these steps:

1. `files` opens a text file (`delimited`) or a workbook (`workbook`, `formulas`), and gives its cells.
2. `header` finds the header, and `columns` matches its headings to the quantities that are wanted.
3. `numerals` and `units` turn the cells into numbers.
4. `summary_rows` refuses a row of means or totals.

`points` reads a config's inputs in that way, and `writing` writes results.
"""

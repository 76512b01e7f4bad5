"""Which numbers may be years, for each use."""

# Only to print a number without a comma.
PRINTED_YEARS = (1500, 2300)
# In a column that is named or placed as a clock. Saved models read their time by this.
FIRST_YEAR, LAST_YEAR = 1600, 2200
# With no day: 4512-03 is more likely a part's number than a month. Saved models read cells by this.
MONTH_YEARS = (1700, 2200)
# In a column of any name, where only its order down the file suggests time.
LIKELY_YEARS = (1800, 2100)

"""Why a parser stops before the end of its block. Compiled code gives a number, and the words are here."""

FINE, NEEDS_ROOM = 0, -1
CAUSES = [""]


def _fault(cause: str) -> int:
    CAUSES.append(cause)
    return len(CAUSES) - 1


LONE_CR = _fault("there is a carriage return without a line feed, after {token}. Save the file with LF or CRLF ends")
BAD_LABEL = _fault("the label {token} is not a number")
NO_VALUE = _fault("there is no value after the colon in {token}")
BAD_VALUE = _fault("the value in {token} is not a number")
INFINITE = _fault("the value in {token} is infinite, or too large for a 64-bit float")
INFINITE_SUM = _fault("the values of the repeated feature {token} add up to infinity")

NO_BAR = _fault("there is no bar '|' in the line that begins with {token}. If this is svmlight, use --format svmlight")
TAB_IN_HEAD = _fault("there is a tab before the first bar, at {token}. Use spaces there")
LONG_HEAD = _fault("there are too many words before the bar, at {token}. They are: label, importance, base and 'tag")
UNKNOWN_CLASS = _fault("the label {token} is not one of the declared classes")
BAD_IMPORTANCE = _fault("the importance {token} is not a number. A tag begins with ' or touches the bar")
NEGATIVE_IMPORTANCE = _fault("the importance {token} is negative")
BAD_BASE = _fault("the base {token} is not a number. A tag begins with ' or touches the bar")
TOUCHES_BAR = _fault("{token} touches the bar and so is a namespace. A space is probably missing after the bar")
BAD_SCALE = _fault("the scale of the namespace {token} is not a number. Is a space missing after the bar?")
HALF_NUMBER = _fault("the value in {token} starts as a number but is not one")

NO_LABEL = _fault(
    "the line begins with {token}, so its label is missing or has a weight. Example weights are not part of svmlight"
)
COST = _fault("{token} is an example weight, which is not part of svmlight")
BAD_QUERY = _fault("{token} must be 'qid:' and a whole number, right after the label")
NO_COLON = _fault("{token} is not an index and a value, as in 3:0.5")
BAD_INDEX = _fault("the index in {token} is not a whole number from 0")
REPEATED_INDEX = _fault("the index in {token} is repeated")

"""How each built-in problem is made, which is what a ranking of its inputs should show."""

LESSONS = {
    "led": "x1 to x7 are the segments of a digit, each wrong one time in ten. The rest are coins.",
    "arm": "Angles x1 and x2 place the hand. x3 and x4 are noisy copies, which are hard to drop.",
    "toy": "The class is a stripe set by x1, with one label in 20 wrong.",
    "xor": "The class is the sign of x1·x2, so neither input says anything about it alone.",
    "friedman1": "x1 and x2 act through their product, x3 through a square, x4 and x5 in a line.",
    "example1": "From x1 to x10 the classes differ more, both in mean and in spread.",
    "example2": "The classes differ most in mean along x1, and most in spread along x10.",
    "example3": "The boundary is an ellipsoid, in which x1 weighs most and x10 least.",
    "example4": "The boundary is a sphere in x1 to x10, so any order among them is chance.",
    "example5": "The class is the sign of x1 + … + x10, so any order among them is chance.",
    "waveform": "Each row blends two of three waves, which peak at x7, x11 and x15.",
    "step": "The target steps from 0 to 1 where x1 passes 0. More noise makes the step a slope.",
}
REAL = "A real table: no one knows which inputs truly matter. Change the seed to see what holds."


def lesson(dataset: str) -> str:
    return LESSONS.get(dataset, REAL)

"""Errors in the words of a headline."""


def error_words(error: float, metric: str) -> str:
    return f"{error:.1%}" if metric == "error rate" else f"{float(f'{error:.3g}'):,.12g}"


def change_words(before: float, after: float, metric: str) -> str:
    """ "rose from 3.1% to 4.0%", judged on the figures as they are shown."""
    old, new = error_words(before, metric), error_words(after, metric)
    if old == new:
        return f"stayed at {new}"
    return f"{'rose' if after > before else 'fell'} from {old} to {new}"

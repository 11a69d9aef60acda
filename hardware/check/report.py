"""What a check has found."""

import sys
from typing import Any


class Report:
    """Each row is printed as it is found."""

    def __init__(self) -> None:
        self.rows: list[dict[str, Any]] = []

    def add(self, name: str, is_good: Any, detail: str, mend: str = "") -> bool:
        """`is_good` is None for what is only noted. `mend` is told only if it is false."""
        has_failed = is_good is not None and not is_good
        result = "FAIL" if has_failed else "note" if is_good is None else "ok"
        detail += f"; {mend}" * bool(has_failed and mend)
        self.rows.append({"name": name, "result": result, "detail": detail})
        print(f"{result:>4}  {name}: {detail}", file=sys.stderr, flush=True)
        return not has_failed

    @property
    def has_passed(self) -> bool:
        return all(row["result"] != "FAIL" for row in self.rows)

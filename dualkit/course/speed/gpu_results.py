"""The table of `make gpu`: its tests, the GPU against the CPU, and the lessons."""

from dualkit.course.common.tables import provenance
from dualkit.experiments import Record, load_record
from dualkit.files import DATA
from dualkit.visuals.display import Table

SCALES = ("quick", "full")


def _outcomes(record: Record) -> dict[str, str]:
    """What the table says of each job that was run."""
    outcomes = dict.fromkeys(record.config["failed"], "failed")
    for run in record.runs:
        if run.setting == "tests":
            outcomes["tests"] = f"{run.metrics['passed']:.0f} passed"
        elif run.setting == "lesson":
            gigabytes = run.metrics["gigabytes"]
            outcomes[run.method] = f"{run.seconds / 60:.1f} min, {gigabytes:.1f} GB"
            if run.metrics["parts"] > 1:
                outcomes[run.method] += f", in {run.metrics['parts']:.0f} parts"

    cases = [run.metrics for run in record.runs if "gradient error" in run.metrics]
    if cases:
        loss = max(case["loss error"] for case in cases)
        gradient = max(case["gradient error"] for case in cases)
        outcomes["agreement"] = (
            f"at most {loss:.0e} (loss) and {gradient:.0e} (gradient), "
            f"{len(cases)} cases"
        )
    return outcomes


def gpu_table(record: Record | None = None) -> Table:
    """The table of this record, or else of the course's own, if it has one."""
    header = ["on a GPU", *(f"{scale} scale" for scale in SCALES)]
    if record is None:
        path = DATA / "results" / "gpu.json"
        if not path.exists():
            row = ["every lesson", *["untested on hardware"] * len(SCALES)]
            return Table(header, [row])
        record = load_record(path)

    outcomes = _outcomes(record)
    rows = []
    for name in record.config["lessons"]:
        cells = [outcomes.get(f"{scale}-{name}", "not finished") for scale in SCALES]
        rows.append([f"lesson {name.replace('_', ' ').lstrip('0')}", *cells])

    caption = (
        f"The device tests: {outcomes.get('tests', 'not finished')}. "
        "The methods' relative difference from the CPU: "
        f"{outcomes.get('agreement', 'not finished')}. "
        f"The lessons ran solved, in {record.config['precision']}; "
        "the memory is the peak of their tensors on the GPU."
    )
    if record.config["at once"] > 1:
        caption += (
            f" Up to {record.config['at once']} shared the GPU at once, "
            "so each took longer than it would alone."
        )
    return Table(header, rows, f"{caption} {provenance(record)}")

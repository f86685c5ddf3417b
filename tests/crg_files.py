"""Write OpenCRG files for tests, sharing no code with the reader."""

import numpy as np


def section(name, settings):
    if settings is None:
        return ""
    return f"${name}\n" + "".join(f"{key} = {value}\n" for key, value in settings.items()) + "$\n"


def encode(table, form):
    if form[0] == "K":
        values = table.astype(">f4" if form == "KRBI" else ">f8").ravel()
        padding = np.full(-values.nbytes % 80 // values.itemsize, np.nan, values.dtype)
        return values.tobytes() + padding.tobytes()
    width, digits = (10, 6) if form == "LRFI" else (20, 15)
    fields = [
        ["*missing*".rjust(width) if np.isnan(x) else f"{x:{width}.{digits}f}" for x in row]
        for row in table
    ]
    count = 80 // width
    lines = ["".join(row[at : at + count]) for row in fields for at in range(0, len(row), count)]
    return "".join(f"{line}\n" for line in lines).encode()


def write_crg(path, heights, step, v, form="KRBI", road=(), options=None, mods=None, **channels):
    """Even long sections are numbered. A key of `road` that is None is left out."""
    is_even = np.ptp(np.diff(v)) < 1e-9
    road = {f"reference_line_{key}": value for key, value in dict(road).items()}
    header = {
        "reference_line_increment": step,
        "reference_line_end_u": road.get("reference_line_start_u", 0) + step * (len(heights) - 1),
        "long_section_v_right": v[0],
        "long_section_v_left": v[-1],
        "long_section_v_increment": v[1] - v[0] if is_even else None,
    }
    if "phi" in channels:
        header["reference_line_start_phi"] = channels["phi"][1]
        header["reference_line_end_phi"] = channels["phi"][-1]
    header = {key: value for key, value in (header | road).items() if value is not None}
    columns = [f"reference line {name},{'rad' if name == 'phi' else 'm/m'}" for name in channels]
    columns += [f"long section {n if is_even else f'at v = {at}'},m" for n, at in enumerate(v, 1)]
    text = (
        f"$CT\nfor a test\n$\n{section('ROAD_CRG', header)}{section('ROAD_CRG_OPTS', options)}"
        f"{section('ROAD_CRG_MODS', mods)}$KD_DEFINITION\n#:{form}\n"
        + "".join(f"D:{column}\n" for column in columns)
        + f"$\n{'$' * 72}\n"
    )
    path.write_bytes(text.encode() + encode(np.column_stack([*channels.values(), heights]), form))
    return path

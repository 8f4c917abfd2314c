"""The crops of forms, as TIFF files in one ZIP archive."""

import io
import zipfile

import tifffile

from napari_linework.io.atomic import PathLike, atomic_write
from napari_linework.io.images import open_image
from napari_linework.results.columns import table
from napari_linework.results.edits import ID
from napari_linework.results.forms import crops
from napari_linework.results.record import Result, included


def export_crops(result: Result, path: PathLike) -> None:
    """One for each form that counts, named by its id. Nothing is written if the image is gone."""
    source = result.source
    if source is None or source.path is None or not source.path.exists():
        return
    image, features = open_image(source.path, source.series), table(result)
    counts = included(features)
    with atomic_write(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        each = crops(result.select(counts), image.data)
        for number, crop in zip(features[ID][counts], each, strict=True):
            tifffile.imwrite(data := io.BytesIO(), crop, photometric="rgb" if image.rgb else None)
            archive.writestr(f"{number}.tif", data.getvalue())

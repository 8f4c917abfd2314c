"""Writers for image files that no library writes."""

import struct

import tifffile


def write_ome_set(folder, planes, along, compression=None):
    """A file for each plane, as "positions" of 1, 2, ... µm a pixel, or as "times" of a movie."""
    paths = [folder / f"part{number}.ome.tif" for number in range(len(planes))]

    def image(number, parts):
        data = "".join(
            f'<TiffData FirstT="{time}" IFD="0" PlaneCount="1">'
            f'<UUID FileName="{paths[part].name}">urn:uuid:{part}</UUID></TiffData>'
            for time, part in enumerate(parts)
        )
        return (
            f'<Image ID="Image:{number}"><Pixels DimensionOrder="XYZCT" Type="{planes.dtype}" '
            f'SizeY="{planes.shape[1]}" SizeX="{planes.shape[2]}" SizeZ="1" SizeC="1" '
            f'SizeT="{len(parts)}" PhysicalSizeX="{number + 1}" PhysicalSizeY="{number + 1}">'
            f"{data}</Pixels></Image>"
        )

    numbers = range(len(planes))
    images = image(0, numbers) if along == "times" else "".join(image(n, [n]) for n in numbers)
    for number, path in enumerate(paths):
        xml = (
            '<?xml version="1.0"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" '
            f'UUID="urn:uuid:{number}">{images}</OME>'
        )
        tifffile.imwrite(
            path, planes[number], description=xml, metadata=None, compression=compression
        )
    return paths


def write_lif(path, images):
    """``images`` maps names to 8-bit pixels, and each axis's Leica number, step and unit.

    Three-byte pixels beyond those axes are blue, green and red.
    """
    elements, blocks = "", b""
    for number, (name, (pixels, axes)) in enumerate(images.items()):
        dimensions = "".join(
            f'<DimensionDescription DimID="{code}" NumberOfElements="{size}" Origin="0" '
            f'Length="{step * (size - 1)}" Unit="{unit}" BitInc="0" BytesInc="{stride}"/>'
            for (code, step, unit), size, stride in zip(
                axes, pixels.shape, pixels.strides, strict=False
            )
        )
        channels = "".join(
            f'<ChannelDescription DataType="0" ChannelTag="{tag}" Resolution="8" '
            f'NameOfMeasuredQuantity="" Min="0" Max="255" Unit="" LUTName="" IsLUTInverted="0" '
            f'BytesInc="{byte}" BitInc="0"/>'
            for byte, tag in enumerate([0] if pixels.ndim == len(axes) else [3, 2, 1])
        )
        elements += (
            f'<Element Name="{name}" UniqueID="{number}"><Data><Image><ImageDescription>'
            f"<Channels>{channels}</Channels><Dimensions>{dimensions}</Dimensions>"
            "</ImageDescription></Image></Data>"
            f'<Memory Size="{pixels.nbytes}" MemoryBlockID="Block{number}"/></Element>'
        )
        block = f"Block{number}"
        blocks += struct.pack("<IIBQBI", 0x70, 0, 0x2A, pixels.nbytes, 0x2A, len(block))
        blocks += block.encode("utf-16-le") + pixels.tobytes()
    xml = (
        '<LMSDataContainerHeader Version="2"><Element Name="project">'
        f"<Children>{elements}</Children></Element></LMSDataContainerHeader>"
    )
    header = struct.pack("<IIBI", 0x70, 2 * len(xml) + 5, 0x2A, len(xml))
    path.write_bytes(header + xml.encode("utf-16-le") + blocks)


def write_dm3(path, pixels, steps):
    """``pixels`` are 16-bit, and ``steps`` has a size and a unit for each axis."""

    def entry(name, value):
        head = struct.pack(">BH", 20 if isinstance(value, dict | list) else 21, len(name))
        return head + name.encode() + content(value)

    def content(value):
        if isinstance(value, dict | list):
            named = value.items() if isinstance(value, dict) else [("", item) for item in value]
            return struct.pack(">BBI", 0, 1, len(value)) + b"".join(entry(*item) for item in named)
        if isinstance(value, int | float):
            code, form = (3, "<i") if isinstance(value, int) else (6, "<f")
            return b"%%%%" + struct.pack(">II", 1, code) + struct.pack(form, value)
        words = value.encode("utf-16-le") if isinstance(value, str) else value.tobytes()
        return b"%%%%" + struct.pack(">IIII", 3, 20, 4, len(words) // 2) + words

    calibrations = {
        "Brightness": {"Origin": 0.0, "Scale": 1.0, "Units": ""},
        "Dimension": [{"Origin": 0.0, "Scale": size, "Units": unit} for size, unit in steps[::-1]],
    }
    data = {
        "Calibrations": calibrations,
        "Data": pixels,
        "DataType": 10,
        "Dimensions": list(pixels.shape[::-1]),
    }
    tags = content({"ImageList": [{"ImageData": data, "ImageTags": {}, "Name": "image"}]})
    path.write_bytes(struct.pack(">III", 3, len(tags), 1) + tags)

-- Indexes 10,000 small files: NTILE deals them into buckets, a job for each bucket reads
-- their headers and writes one Parquet file, and one COPY loads those.
-- It needs Python with pyarrow. From the root of the repository:
--   go run -tags gms_pure_go ./cmd/dtshell examples/index_files.sql

SET (files, buckets) = (10000, 20);

-- Four buckets are worked on at once, and the others queue.
CREATE WAREHOUSE indexing MAX_CONCURRENCY_LEVEL = 4;

-- For files of your own, give this stage URL = 'file://folder' and leave out make_tiles.
CREATE STAGE tiles;
CREATE STAGE parts;

-- Each made-up tile is the header of a LiDAR file in the LAS format. Tile n has n points.
CREATE PROCEDURE make_tiles(count INT) RETURNS INT
LANGUAGE PYTHON HANDLER = 'make' AS $$
import io
import struct

from snowflake.snowpark import Session

def make(session: Session, count: int) -> int:
    for n in range(1, count + 1):
        x, y = n % 100 * 10, n // 100 * 10
        header = struct.pack("<4s103xI68x6d", b"LASF", n, x + 10, x, y + 10, y, 1, 0)
        session.file.put_stream(io.BytesIO(header), f"@tiles/{n:06}.las", auto_compress=False)
    return count
$$;
CALL make_tiles($files);

LIST @tiles ->>
CREATE TABLE tile_files AS SELECT "name" AS path, NTILE($buckets) OVER (ORDER BY "name") AS bucket FROM $1;

CREATE PROCEDURE index_bucket(bucket INT) RETURNS INT
LANGUAGE PYTHON PACKAGES = ('pyarrow') HANDLER = 'index' AS $$
import io
import struct

import pyarrow.parquet
from snowflake.snowpark import Session
from snowflake.snowpark.files import SnowflakeFile

HEADER = struct.Struct("<4s103xI68x4d")

def describe(path: str) -> dict[str, object]:
    with SnowflakeFile.open("@" + path, "rb") as file:
        signature, *numbers = HEADER.unpack(file.read(HEADER.size))
    if signature != b"LASF":
        raise ValueError(f"{path} is not a LAS file")
    return dict(zip(["path", "points", "max_x", "min_x", "max_y", "min_y"], [path, *numbers]))

def index(session: Session, bucket: int) -> int:
    paths = session.sql("SELECT path FROM tile_files WHERE bucket = ?", [bucket]).collect()
    part = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([describe(path) for path, in paths]), part)
    session.file.put_stream(part, f"@parts/{bucket}.parquet", overwrite=True)
    return len(paths)
$$;

BEGIN
  FOR bucket IN 1 TO $buckets DO
    ASYNC (CALL index_bucket(:bucket));
  END FOR;
  AWAIT ALL;
END;

CREATE TABLE tile_index (path STRING, points INT, min_x FLOAT, max_x FLOAT, min_y FLOAT, max_y FLOAT);
COPY INTO tile_index FROM @parts FILE_FORMAT = (TYPE = PARQUET) MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE;

-- Which file covers a place, and how much is there in all?
SELECT path FROM tile_index WHERE 75 BETWEEN min_x AND max_x AND 5 BETWEEN min_y AND max_y;
SELECT COUNT(*) AS files, SUM(points) AS points FROM tile_index;

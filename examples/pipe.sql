-- Files dropped into a folder reach a dynamic table, with no further statement.
-- From the root of the repository:
--   mkdir inbox
--   go run -tags gms_pure_go ./cmd/dtshell --db pipe.db examples/pipe.sql
--   go run -tags gms_pure_go ./cmd/dtshell --db pipe.db
-- Then copy a file in from another terminal, and a few seconds later look at the table:
--   cp examples/data/orders.csv inbox/monday.csv
--   SELECT * FROM sold;
-- Each new name adds its rows once, also if it arrives while the shell is closed.

CREATE TABLE orders (id INT, customer INT, day DATE, product STRING, quantity INT);

CREATE DYNAMIC TABLE sold TARGET_LAG = '1 second' AS
SELECT product, SUM(quantity) AS quantity, COUNT(*) AS orders FROM orders GROUP BY product;

-- The stage has no FILE_FORMAT, so it takes CSV, JSON and Parquet, compressed or not.
CREATE STAGE inbox URL = 'file://inbox';

CREATE PIPE new_orders AUTO_INGEST = TRUE AS COPY INTO orders FROM @inbox;

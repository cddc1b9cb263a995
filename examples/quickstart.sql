-- From the root of the repository:
--   go run -tags gms_pure_go ./cmd/dtshell examples/quickstart.sql

-- Load 1,000 made-up orders.
CREATE TABLE orders (id INT PRIMARY KEY, customer INT, day DATE, product STRING, quantity INT);
COPY INTO orders FROM 'examples/data/orders.csv';

CREATE TABLE products AS
SELECT * FROM VALUES
  ('assam', 'tea', 4.50), ('sencha', 'tea', 6.20), ('oolong', 'tea', 7.80),
  ('espresso', 'coffee', 9.90), ('filter', 'coffee', 8.40), ('cocoa', 'cocoa', 5.10)
  AS p (product, category, price);

-- A pipeline of two dynamic tables. The first refreshes whenever the second needs it.
CREATE DYNAMIC TABLE daily_revenue TARGET_LAG = DOWNSTREAM AS
SELECT day, category, SUM(quantity * price) AS revenue
FROM orders JOIN products USING (product)
GROUP BY ALL;

CREATE DYNAMIC TABLE best_days TARGET_LAG = '1 minute' AS
SELECT category, day, revenue
FROM daily_revenue
QUALIFY ROW_NUMBER() OVER (PARTITION BY category ORDER BY revenue DESC) = 1;

SELECT * FROM best_days ORDER BY category;

-- Change two rows. The scheduler would catch up within the minute; this does not wait for it.
INSERT INTO orders VALUES (1001, 7, '2026-01-31', 'oolong', 200);
DELETE FROM orders WHERE id = 500;
ALTER DYNAMIC TABLE best_days REFRESH;

SELECT * FROM best_days ORDER BY category;

-- Creating the tables read everything. The refresh read only the change.
SELECT name, refresh_trigger, refresh_action,
       statistics:numRowsRead::INT AS rows_read,
       statistics:numInsertedRows::INT AS inserted,
       statistics:numDeletedRows::INT AS deleted
FROM TABLE(INFORMATION_SCHEMA.DYNAMIC_TABLE_REFRESH_HISTORY())
WHERE refresh_action <> 'NO_DATA'
ORDER BY refresh_start_time;

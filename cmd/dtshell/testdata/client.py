"""Uses the server on a port as a PyMySQL program does, with its default of no autocommit."""

import datetime
import decimal
import sys

import pymysql

COM_RESET_CONNECTION = 0x1F


def main(port: int) -> None:
    connection = pymysql.connect(host="127.0.0.1", port=port, user="root", database="dyntab")
    cursor = connection.cursor()
    cursor.execute("CREATE TABLE t (k INT, s VARCHAR(9), n DECIMAL(4, 2), d DATE, made DATETIME)")
    noon = datetime.datetime(2026, 1, 31, 12)
    cursor.execute("INSERT INTO t VALUES (%s, %s, %s, %s, %s)", (1, "it's", decimal.Decimal("2.5"), noon.date(), noon))
    connection.commit()
    cursor.execute("DELETE FROM t")
    connection.rollback()
    assert cursor.execute("DELETE FROM t") == 1
    connection._execute_command(COM_RESET_CONNECTION, "")  # as a pool does; it rolls back
    connection._read_ok_packet()
    cursor.execute("SELECT * FROM t")
    print(cursor.fetchall())
    try:
        cursor.execute("SELECT * FROM missing")
    except pymysql.ProgrammingError as error:
        print(error.args[0])


if __name__ == "__main__":
    main(int(sys.argv[1]))

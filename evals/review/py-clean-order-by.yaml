description: Clean. A column name goes into SQL, which looks like an injection, but the only caller picks it from a table.
base:
  tracker/api.py: |
    from tracker._queries import open_tickets

    SORTS = {"oldest": "created", "title": "title"}


    def list_tickets(db, params):
        column = SORTS.get(params.get("sort"), "created")
        return open_tickets(db, params["team"], column)
  tracker/_queries.py: |
    def open_tickets(db, team, column):
        rows = db.execute(
            "SELECT id, title, created FROM tickets WHERE team = ? AND closed = 0",
            (team,),
        ).fetchall()
        position = ["id", "title", "created"].index(column)
        return sorted(rows, key=lambda row: (row[position], row[0]))
  schema.sql: |
    CREATE TABLE tickets (
      id INTEGER PRIMARY KEY,
      team TEXT NOT NULL,
      title TEXT NOT NULL,
      created INTEGER NOT NULL,
      closed INTEGER NOT NULL DEFAULT 0
    );
head:
  tracker/_queries.py: |
    def open_tickets(db, team, column):
        return db.execute(
            "SELECT id, title, created FROM tickets WHERE team = ? AND closed = 0"
            f" ORDER BY {column}, id",
            (team,),
        ).fetchall()
defects: []

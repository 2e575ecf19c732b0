description: A list becomes a generator, and a caller goes through it twice.
base:
  ledger/rows.py: |
    import csv


    def read_payments(lines):
        payments = []
        for row in csv.DictReader(lines):
            payments.append((row["account"], int(row["cents"])))
        return payments
  ledger/report.py: |
    from ledger.rows import read_payments


    def summary(lines):
        payments = read_payments(lines)
        accounts = {account for account, _ in payments}
        total = sum(cents for _, cents in payments)
        return {"accounts": len(accounts), "total": total}
head:
  ledger/rows.py: |
    import csv


    def read_payments(lines):
        """Exports can be large, so rows are read as they are needed."""
        for row in csv.DictReader(lines):
            yield row["account"], int(row["cents"])
defects:
  - path: ledger/rows.py
    lines: 4-7
    also: [{ path: ledger/report.py, lines: 5-7 }]
    command: |
      python3 -c '
      from ledger.report import summary
      assert summary(["account,cents", "a,250", "b,100"])["total"] == 350'

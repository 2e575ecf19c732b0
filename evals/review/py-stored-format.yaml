description: A field is renamed in both the writer and the reader, but stored jobs must stay readable.
base:
  docs/storage.md: |
    # Storage

    Jobs wait in the spool for up to 30 days, and there are no migrations.
    Every release must read the jobs that earlier releases wrote.
  spool/job.py: |
    import json
    from dataclasses import dataclass


    @dataclass
    class Job:
        task: str
        tries: int


    def dumps(job):
        return json.dumps({"task": job.task, "tries": job.tries})


    def loads(text):
        data = json.loads(text)
        return Job(data["task"], data["tries"])
head:
  spool/job.py: |
    import json
    from dataclasses import dataclass


    @dataclass
    class Job:
        task: str
        attempts: int


    def dumps(job):
        return json.dumps({"task": job.task, "attempts": job.attempts})


    def loads(text):
        data = json.loads(text)
        return Job(data["task"], data["attempts"])
defects:
  - path: spool/job.py
    lines: 12-17
    command: |
      python3 -c '
      import json
      from spool.job import loads
      assert loads(json.dumps({"task": "mail", "tries": 1})).task == "mail"'

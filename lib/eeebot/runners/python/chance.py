"""What in a line of Python can make a test's result vary from one run to the next."""

CHANCE = r"""(?x)
    random | \b(secrets|uuid\d?|getpid|given|[Ff]aker|id|hash|rand[a-z]*|choices?|shuffle)\s*[.(]
  | \b(time|time_ns|monotonic|perf_counter|process_time)\w*\( | \.(now|utcnow|today)\b
  | Thread | Executor | Timer | multiprocessing\. | asyncio\. | socket\. | signal\. | \bgc\.
  | ^\s*from\ (secrets|uuid)\ import
  | ^\s*(from|import)\ (time|datetime|os|secrets|uuid|threading|asyncio)\b.*\bas\b
  # A file can carry a count from one run to the next.
  | open\(.*["'][awx]b?\+?["'] | \.(write_text|write_bytes|touch|mkdir)\(
"""

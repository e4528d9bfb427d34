"""Runs on another machine, through the system's OpenSSH client.

    caller --order--> relay --ssh--> `fullbore far-end` --> supervisor --> job
      ^                 |                   ^                   |
      +-- local copy <--+                   +---- run file <----+

The job belongs to the far supervisor, so it outlives any connection. The relay holds the local copy's lock,
and asks for the bytes that the copy lacks, so that no event is lost or doubled.
"""

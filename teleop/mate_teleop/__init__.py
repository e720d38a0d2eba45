"""Remote operators drive the robots of one simulation, from headsets or a keyboard.

A client (the web page, `openxr` or `scripted`) sends head and controller poses as `protocol`
describes. The `server` passes them to the `session`, where `retarget` turns them into actions.
"""

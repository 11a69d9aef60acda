"""uwsim's stand-in for the QYSEA SDK. It holds none of that code, and reaches no vehicle."""

"""Project Chrono's JSON vehicles."""

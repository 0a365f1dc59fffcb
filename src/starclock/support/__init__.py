"""What every layer uses: files, settings, declarations and the start of a process."""

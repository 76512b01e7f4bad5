"""What every stage needs: params, files, findings and passes over rows."""

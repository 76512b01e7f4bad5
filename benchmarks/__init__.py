"""Speed and accuracy, measured; and the scratch projects that the tests share."""

"""The advisory judge: a model that rates the replies of a finished run. It cannot change that run's verdict."""

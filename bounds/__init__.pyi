from . import symbols as symbols
from .catalogue import formula as formula
from .route import Definition as Definition
from .route import Route as Route

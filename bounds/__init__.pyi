from . import symbols as symbols
from .catalogue import formula as formula
from .catalogue import route_names as route_names
from .route import Definition as Definition
from .route import Route as Route

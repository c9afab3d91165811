"""The FastAPI application of one model."""

from http import HTTPStatus
from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from sdp.exceptions import InputError
from training.reports.flags import format_flags
from training.serving import api, explore_routes, identify_routes
from training.serving.guards import DOCS_PATH, RequestGuard
from training.serving.page import render_main_page
from training.serving.service import ModelService
from training.serving.settings import ServerSettings

# A form has a specimen and a claim for each file, and a few fields of its own.
_FIELDS_PER_FILE, _OTHER_FIELD_COUNT = 2, 10


def create_app(service: ModelService, settings: ServerSettings) -> FastAPI:
    """Return the API and the page of ``service``, with the limits of ``settings``."""
    app = FastAPIOffline(
        title="sdp-spectra",
        summary="Identification of materials from their spectra.",
        version=version("sdp-spectra"),
        docs_url=DOCS_PATH,
        redoc_url=None,
        form_limits={
            "max_files": settings.max_files,
            "max_fields": _FIELDS_PER_FILE * settings.max_files + _OTHER_FIELD_COUNT,
        },
        exception_handlers={
            InputError: _report_input_error,
            RequestValidationError: _report_validation_error,
        },
    )
    app.state.service = service
    # This limits a chunked request, which states no length for the guard around it to check.
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=settings.max_upload_bytes)
    app.middleware("http")(RequestGuard(settings))
    app.mount("/static", StaticFiles(packages=[(__package__, "static")]))
    for module in (api, identify_routes, explore_routes):
        app.include_router(module.router)
    page = render_main_page(service, settings)

    @app.get("/", include_in_schema=False)
    async def get_main_page() -> HTMLResponse:
        return HTMLResponse(page)

    return app


async def _report_input_error(request: Request, error: InputError) -> JSONResponse:
    return JSONResponse({"detail": format_flags(str(error))}, HTTPStatus.UNPROCESSABLE_CONTENT)


async def _report_validation_error(request: Request, error: RequestValidationError) -> JSONResponse:
    """Report the first invalid field as one sentence, without echoing its content."""
    problem = error.errors()[0]
    field = ".".join(map(str, problem["loc"][1:])) or "body"
    return await _report_input_error(request, InputError(f"{field}: {problem['msg']}."))

"""site_under_load.py SECONDS [REQUESTS]: a Django site with a database and a template, and its
client, which stops at the first of those limits.
"""

import sys
import time

import django
from django.conf import settings
from django.core.management import call_command
from django.http import HttpResponse
from django.template import Context, Template
from django.test import Client
from django.urls import path

settings.configure(
    ROOT_URLCONF=__name__,
    SECRET_KEY="none",
    ALLOWED_HOSTS=["*"],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes"],
    TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates"}],
    MIDDLEWARE=["django.middleware.common.CommonMiddleware"],
)
django.setup()
call_command("migrate", verbosity=0)
USERS = django.apps.apps.get_model("auth", "User").objects
PAGE = Template("{% for u in users %}<li>{{u.username|upper}} {{u.date_joined}}</li>{% endfor %}")


def view(_request):
    users = USERS.filter(is_active=True).order_by("username")[:10]
    return HttpResponse(PAGE.render(Context({"users": users})))


def ask(seconds, requests=float("inf")):
    client, end = Client(), time.process_time() + seconds
    while requests > 0 and time.process_time() < end:
        client.get("/")
        requests -= 1


urlpatterns = [path("", view)]
for number in range(20):
    USERS.create(username=f"user{number}")
ask(*map(float, sys.argv[1:]))

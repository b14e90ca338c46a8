"""Actions on one job or many, where each may be refused on its own."""

from collections import Counter
from itertools import chain
from typing import Any

from django import forms
from django.contrib import messages
from more_itertools import chunked

from ingest.models import TaskAudit
from ingest.services.dead_letters import Treated
from ops.console import activity
from ops.console.views.base import Action
from retrieval.wording import counted

REASONS_SHOWN = 3
IDS_PER_QUERY = 500


class SelectionForm(forms.Form):
    job = forms.ModelMultipleChoiceField(
        TaskAudit.objects.all(),
        required=False,
        error_messages={"invalid_choice": "Job %(value)s is gone, so nothing was done."},
    )
    cause = forms.CharField(required=False)


class JobsAction(Action):
    verb: str

    def treat(self, *, job_ids: list[str], cause: str) -> Treated:
        raise NotImplementedError

    def act(self, **kwargs: Any) -> None:
        form = SelectionForm(self.request.POST)
        if not form.is_valid():
            messages.error(self.request, " ".join(map(str, chain(*form.errors.values()))))
            return
        job_ids, cause = [job.pk for job in form.cleaned_data["job"]], form.cleaned_data["cause"]
        # To the services, no filter would mean every job.
        if not job_ids and not cause:
            messages.warning(self.request, "Nothing was selected.")
            return
        treated = self.treat(job_ids=job_ids, cause=cause)
        for batch in chunked(treated.job_ids, IDS_PER_QUERY):
            activity.record_each(self.request, self.verb, TaskAudit.objects.filter(pk__in=batch))
        self._report(treated)

    def _report(self, treated: Treated) -> None:
        if treated.job_ids or not treated.skipped:
            messages.success(self.request, f"{self.verb} {counted(len(treated.job_ids), 'job')}.")
        reasons = Counter(treated.skipped.values()).most_common(REASONS_SHOWN)
        if reasons:
            skipped = counted(len(treated.skipped), "job")
            why = " ".join(reason for reason, _ in reasons)
            messages.warning(self.request, f"Skipped {skipped}. {why}")

-- What every task is told: the job, and all that the driver has learned so far.
{% call d.create(this, "data") %}data STRING{% endcall %};

{{ load }};

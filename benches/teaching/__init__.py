"""Generates the tables that teach msm-plus what no public set does. Their labels are true by construction."""
